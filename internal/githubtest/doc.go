// Package githubtest is a strict GitHub on loopback: one repository with its
// issues, comments, pull requests and commit statuses.
//
// It enforces GitHub's size and rate limits, pages by cursor, and answers for
// renamed repositories and deleted, locked or transferred issues as GitHub
// does. When $PERFBOT_TEST_DATA names a folder with github-openapi.json, every
// request is also checked against that description. Tests act as people
// through the Server's methods, and break requests with Inject.
package githubtest
