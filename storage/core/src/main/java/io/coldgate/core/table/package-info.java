/**
 * The table model: names, columns, keys and layouts, and what the server says of a table and of the objects that reach
 * it.
 */
package io.coldgate.core.table;
