package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func (c *Client) checkCredentials() (err error) {
	if c.AppID != 0 {
		if c.appKey, err = jwt.ParseRSAPrivateKeyFromPEM(c.AppKey); err != nil {
			return fmt.Errorf("the GitHub App's key must be the PEM file that GitHub generated: %w", err)
		}
		return nil
	}
	if c.Token = strings.TrimSpace(strings.TrimPrefix(c.Token, "\ufeff")); c.Token == "" {
		return errors.New("[github] is set but there is no token: set GITHUB_TOKEN, or configure a token file or a GitHub App")
	}
	if strings.ContainsFunc(c.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("the GitHub token holds a space, line break or non-ASCII character: give the token alone")
	}
	c.Redactor.Add(c.Token)
	return nil
}

// token returns the personal token, or an installation token with time left.
func (c *Client) token(ctx context.Context) (string, error) {
	if c.appKey == nil {
		return c.Token, nil
	}
	if c.appToken.GetExpiresAt().Sub(c.Now()) > 5*time.Minute {
		return c.appToken.GetToken(), nil
	}
	if c.InstallationID == 0 {
		var installation struct{ ID int64 }
		if err := c.callAsApp(ctx, http.MethodGet, c.path("/installation"), &installation); err != nil {
			return "", err
		}
		c.InstallationID = installation.ID
	}
	err := c.callAsApp(ctx, http.MethodPost, fmt.Sprintf("app/installations/%d/access_tokens", c.InstallationID), &c.appToken)
	c.Redactor.Add(c.appToken.GetToken())
	return c.appToken.GetToken(), err
}

func (c *Client) callAsApp(ctx context.Context, method, path string, out any) error {
	// The minute back allows for clock drift; GitHub refuses over ten ahead.
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    strconv.FormatInt(c.AppID, 10),
		IssuedAt:  jwt.NewNumericDate(c.Now().Add(-time.Minute)),
		ExpiresAt: jwt.NewNumericDate(c.Now().Add(8 * time.Minute)),
	}).SignedString(c.appKey)
	if err != nil {
		return err
	}
	_, err = c.callAs(ctx, signed, method, path, nil, out)
	if Refused(err) {
		// Its status must not pass for that of the request that needed the token.
		return &Error{Request: "the App's sign-in", Status: http.StatusUnauthorized, Message: fmt.Sprintf("because of: %v; is the App installed on %s?", err, c.Repo)}
	}
	return err
}

// Login returns the account that perfbot posts as, or "" if GitHub does not
// say, as with an Actions token.
func (c *Client) Login(ctx context.Context) string {
	if c.login != nil {
		return *c.login
	}
	var (
		who struct{ Login, Slug string }
		err error
	)
	if c.appKey == nil {
		err = c.get(ctx, "user", &who)
	} else if err = c.callAsApp(ctx, http.MethodGet, "app", &who); who.Slug != "" {
		who.Login = who.Slug + "[bot]"
	}
	if who.Login != "" || Refused(err) {
		c.login = &who.Login
	}
	return who.Login
}
