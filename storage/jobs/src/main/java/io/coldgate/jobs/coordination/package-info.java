/**
 * How jobs share a server with each other, with gateways and with applications: locks, the fence, throttling and back-
 * off.
 */
package io.coldgate.jobs.coordination;
