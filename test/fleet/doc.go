// Package fleet tests faultline against many Clusters in a real API server. Cluster API's managers do
// not run, so nothing else writes, and the objects are made to look as those managers leave them.
package fleet
