/** The entry point and the list of the side-by-side benchmarks. */
package io.coldgate.bench;
