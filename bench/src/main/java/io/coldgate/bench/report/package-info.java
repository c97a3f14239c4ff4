/** Samples, targets and the table of results. */
package io.coldgate.bench.report;
