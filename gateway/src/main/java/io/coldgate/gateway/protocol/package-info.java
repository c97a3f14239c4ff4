/** The packets of MySQL's client protocol, as bytes. Nothing here knows of connections or of archived tables. */
package io.coldgate.gateway.protocol;
