/**
 * The JDBC client of Coldgate's own account: connections, credentials, quoting and the server's version. Clients'
 * statements never run here.
 */
package io.coldgate.core.mysql;
