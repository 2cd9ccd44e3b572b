// Adapts a page of the folder docs to rustdoc. See manual.rs.
for (const link of document.querySelectorAll(".docblock a[href]")) {
    const target = link.getAttribute("href").match(/^([\w-]+)\.md(#.*)?$/);
    if (target) {
        const [, page, heading = ""] = target;
        link.href = `../${page.replaceAll("-", "_")}/index.html${heading}`;
    }
}
for (const image of document.querySelectorAll(".docblock img")) {
    const figure = document.getElementById(image.getAttribute("src"));
    if (figure) {
        image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(figure.textContent.trim())}`;
    }
}
