/**
 * Compares a table's definition and InnoDB ids with what the archive recorded, and works out the layout after a
 * change.
 */
package io.coldgate.archive.schema;
