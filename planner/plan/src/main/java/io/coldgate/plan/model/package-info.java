/**
 * What a plan is made of: outputs, an unbound filter, a sort order and a limit. It also lists the optimisations that
 * tests can switch off.
 */
package io.coldgate.plan.model;
