/** Runs one read: it evaluates built-in functions, expands views, and chooses between the merge and stage paths. */
package io.coldgate.execution.query;
