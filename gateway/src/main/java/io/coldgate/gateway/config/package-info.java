/** Reads and checks {@code coldgate.yaml}. */
package io.coldgate.gateway.config;
