/** The values of literals, parameters and constant expressions, with as much of their types as decides a comparison. */
package io.coldgate.plan.constant;
