/** Compares sets of rows by key through a shuffle, and describes the differences. */
package io.coldgate.jobs.compare;
