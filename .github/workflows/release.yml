# Makes a release from a tag of `npm version`. It has passed actionlint, and has never run on GitHub.
name: release
on:
  push:
    tags: ["v*"]
permissions: {}

jobs:
  # Only this job runs the dependencies' code, and it cannot write to the repository.
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm run executable -- all
      - name: The tag must be the executable's version
        run: test "v$(release/tfwalk-linux-x64 --version)" = "$GITHUB_REF_NAME"
      - run: npm pack --pack-destination release
      - run: sha256sum -- *.tgz >>SHA256SUMS
        working-directory: release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
          retention-days: 1

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --notes "See CHANGELOG.md." -- *
        env:
          GH_TOKEN: ${{ github.token }}
