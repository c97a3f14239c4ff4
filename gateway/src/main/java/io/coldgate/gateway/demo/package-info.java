/** Starts a private database server, for the demo and for tests. */
package io.coldgate.gateway.demo;
