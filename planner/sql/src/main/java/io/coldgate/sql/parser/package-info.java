/**
 * Turns tokens into the syntax tree, by recursive descent over MySQL's and MariaDB's grammars. It is the only code that
 * tells a token's meaning from its neighbours.
 */
package io.coldgate.sql.parser;
