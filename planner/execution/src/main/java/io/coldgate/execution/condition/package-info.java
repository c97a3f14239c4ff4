/**
 * Checks the conditions of jobs, such as archive_when, and turns them into filters. These run on Coldgate's own
 * connections.
 */
package io.coldgate.execution.condition;
