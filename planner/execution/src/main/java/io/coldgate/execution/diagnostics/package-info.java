/**
 * Preserves ROW_COUNT(), FOUND_ROWS() and warnings for the client's next statement, which Coldgate's own queries on
 * that session would overwrite.
 */
package io.coldgate.execution.diagnostics;
