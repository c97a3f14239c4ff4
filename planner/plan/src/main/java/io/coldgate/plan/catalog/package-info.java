/**
 * The interfaces through which planning reads the catalog and the server's data dictionary, which the execution module
 * implements. Also what is worked out from the server's stored programs, and the system tables that the gateway guards.
 */
package io.coldgate.plan.catalog;
