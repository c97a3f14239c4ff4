/** The side-by-side benchmarks, one to a class, and the workloads that they share. */
package io.coldgate.bench.work;
