/** The scopes of a query: its query expressions, their blocks, and the tables that each block refers to. */
package io.coldgate.sql.scope;
