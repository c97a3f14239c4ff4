/**
 * What planning knows of the client's session: its settings, parameters and result types. SessionProbe is the only way
 * in which planning can ask that session anything.
 */
package io.coldgate.plan.session;
