/**
 * The DDL path: it checks that archived rows can follow a change, coordinates with jobs and other gateways, and updates
 * the catalog.
 */
package io.coldgate.execution.ddl;
