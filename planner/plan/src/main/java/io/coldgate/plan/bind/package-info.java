/** Binds a query's syntax tree: which column or alias each name means, and what type and volatility each expression has. */
package io.coldgate.plan.bind;
