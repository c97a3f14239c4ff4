/** Analyses the text of INSERT, UPDATE, DELETE, REPLACE and locking reads, and the values that they would store. */
package io.coldgate.plan.write;
