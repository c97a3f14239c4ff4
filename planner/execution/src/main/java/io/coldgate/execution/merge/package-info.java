/**
 * The merge path: MySQL reads the hot rows of one table, and the gateway combines them with archived rows and finishes
 * the query.
 */
package io.coldgate.execution.merge;
