/**
 * The gateway's side of fences: it registers sessions, and tells a waiting job which have passed. It also has the
 * checks that stand in for a fence on a replica.
 */
package io.coldgate.execution.fence;
