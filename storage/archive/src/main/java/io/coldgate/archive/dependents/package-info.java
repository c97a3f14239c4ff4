/** The views, routines, triggers, events and foreign keys that can reach a table's rows without naming the table. */
package io.coldgate.archive.dependents;
