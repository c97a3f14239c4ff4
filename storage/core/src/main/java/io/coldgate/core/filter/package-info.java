/** Conditions that Coldgate evaluates exactly as MySQL would, on rows and on the value ranges that pruning uses. */
package io.coldgate.core.filter;
