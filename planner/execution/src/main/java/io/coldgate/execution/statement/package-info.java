/** A client's request, and the decision that it was routed by. Routing, fences and diagnostics all share these. */
package io.coldgate.execution.statement;
