/** The table model: names, columns, keys and layouts, and what the server says of a table. */
package io.coldgate.core.table;
