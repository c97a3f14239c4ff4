/**
 * Decides which aggregates the gateway may compute over archived rows, and rewrites a query to combine those partial
 * totals.
 */
package io.coldgate.plan.aggregate;
