/**
 * Tracks each archived table's identity and layout on a running gateway, and detects changes that were made directly on
 * the server. Statements reach a table's files through its ArchiveHandle.
 */
package io.coldgate.execution.table;
