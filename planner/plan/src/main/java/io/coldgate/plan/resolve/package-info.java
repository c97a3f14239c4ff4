/** Resolves the tables and columns of a query to archived ones, and holds the context that its analyses share. */
package io.coldgate.plan.resolve;
