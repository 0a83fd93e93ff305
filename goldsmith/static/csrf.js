export function cookie(name) {
  return document.cookie.match(new RegExp(`(?:^|; )${name}=([^;]*)`))?.[1] ?? "";
}

// From the cookie, because signing in again in another tab outdates the token in the page.
export const csrfToken = () => cookie("goldsmith_csrf");
