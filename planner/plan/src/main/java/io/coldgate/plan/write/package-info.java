/** Analyses INSERT, UPDATE, DELETE, REPLACE and locking reads: the rows that they choose and the values that they store. */
package io.coldgate.plan.write;
