/** The errors that a client can be sent: the server's own, and the registry of Coldgate's refusals. */
package io.coldgate.sql.error;
