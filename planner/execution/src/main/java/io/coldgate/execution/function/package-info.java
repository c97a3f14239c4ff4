/** Coldgate's own SQL functions and status tables, including those that reach across shards. */
package io.coldgate.execution.function;
