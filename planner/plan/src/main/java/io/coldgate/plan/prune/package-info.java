/**
 * Works out which archived rows a statement can depend on, from its conditions, join keys and limits. The result may
 * keep too many rows, but never too few.
 */
package io.coldgate.plan.prune;
