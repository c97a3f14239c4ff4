/** Keeps materialised views up to date from the binlog, and reconciles them with their queries. */
package io.coldgate.gateway.view;
