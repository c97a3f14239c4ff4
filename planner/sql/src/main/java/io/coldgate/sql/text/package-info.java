/** A statement as a list of tokens, and edits to its text that change only what they must. */
package io.coldgate.sql.text;
