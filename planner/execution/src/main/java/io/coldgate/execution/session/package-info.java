/**
 * The client's own MySQL session, as a worker borrows it for one statement: queries, replies, result sinks and memory
 * limits.
 */
package io.coldgate.execution.session;
