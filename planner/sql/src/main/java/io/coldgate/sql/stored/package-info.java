/**
 * Reads SQL that does not come from a client's session: definitions as the server prints them, the bodies of stored
 * programs, and expressions in options. Such SQL is decoded text, so it is held in strings.
 */
package io.coldgate.sql.stored;
