/**
 * The server's side of materialised views: the connection that they are planned on, and their status. The gateway
 * module keeps them up to date.
 */
package io.coldgate.execution.view;
