/**
 * The write path: it thaws the archived rows that a write or locking read can reach, in the client's transaction, and
 * has MySQL run the statement.
 */
package io.coldgate.execution.write;
