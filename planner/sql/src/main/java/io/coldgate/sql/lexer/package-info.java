/** Splits undecoded SQL into tokens as the server does, for a session's character set and sql_mode. */
package io.coldgate.sql.lexer;
