export function cookie(name) {
  return document.cookie.match(new RegExp(`(?:^|; )${name}=([^;]*)`))?.[1] ?? "";
}

// Read from the cookie: signing in again in another tab makes the token in this page invalid.
export const csrfToken = () => cookie("goldsmith_csrf");
