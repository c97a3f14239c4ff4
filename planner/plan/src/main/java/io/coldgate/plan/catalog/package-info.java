/**
 * The interfaces through which planning reads the catalog and the server's data dictionary. The execution module
 * implements them.
 */
package io.coldgate.plan.catalog;
