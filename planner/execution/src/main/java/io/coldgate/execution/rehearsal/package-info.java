/**
 * Before a table's first purge, runs sampled reads both as they are and as if it were purged, and records any
 * difference.
 */
package io.coldgate.execution.rehearsal;
