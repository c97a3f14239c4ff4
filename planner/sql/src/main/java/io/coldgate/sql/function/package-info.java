/** The one registry of built-in functions. Any fact that an analysis needs about a function belongs here. */
package io.coldgate.sql.function;
