/**
 * Reads that need only their first rows: MySQL is asked first, and then archived rows are staged in order, in growing
 * batches.
 */
package io.coldgate.execution.page;
