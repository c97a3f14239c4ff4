/** A statement as a list of tokens: its query blocks, clauses and table references, and edits to its text. */
package io.coldgate.sql.text;
